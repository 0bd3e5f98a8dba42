import { type ReactNode, useEffect, useRef } from "react";
import { ErrorBoundary, type FallbackProps } from "react-error-boundary";
import { Link, useLocation } from "wouter";
import { messageOf } from "../../src/model/errors.ts";
import { useIsConnected } from "../api/connection.ts";
import { useHeldPlans, useMe } from "../api/queries.ts";
import { signOut } from "../api/session.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Trouble } from "../parts/notice.tsx";
import logo from "./logo.svg";

export const Brand = (): ReactNode => (
  <span className="brand">
    <img src={logo} alt="" width={22} height={22} /> <span>daytwo</span>
  </span>
);

function Tab({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const [location] = useLocation();
  return (
    <Link href={href} aria-current={location === href ? "page" : undefined}>
      {children}
    </Link>
  );
}

const Broken = ({ error }: FallbackProps): ReactNode => (
  <Trouble
    error={new Error(`This page cannot be shown, perhaps since the server has been upgraded: ${messageOf(error)}`)}
    action={
      <button type="button" onClick={() => location.reload()}>
        Reload
      </button>
    }
  />
);

/** What is around every page. */
export function Frame({ children }: { children: ReactNode }): ReactNode {
  const [location] = useLocation();
  const me = useMe();
  const held = useHeldPlans().data?.length ?? 0;
  const isConnected = useIsConnected();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(location);

  // As on a page that has been loaded, the keyboard and a screen reader start from the top of a new one.
  useEffect(() => {
    if (shown.current === location) return;
    shown.current = location;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [location]);

  return (
    <>
      <header className="top">
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Brand />
        <nav aria-label="Main">
          <Tab href="/">Fleet</Tab>
          <Tab href="/tasksets">Tasksets</Tab>
          <Tab href="/approvals">Approvals {held > 0 && <span className="count">{held}</span>}</Tab>
        </nav>
        <span className="who faint">{me.data && `${me.data.user} · ${me.data.role}`}</span>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
        <div className="outage" role="status">
          {!isConnected && (
            <p>
              <span className="spinner" /> Reconnecting to the server. What is shown may be out of date.
            </p>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1} className="stack">
        <ErrorBoundary key={location} FallbackComponent={Broken}>
          <Loaded query={me} what="the console">
            {() => children}
          </Loaded>
        </ErrorBoundary>
      </main>
    </>
  );
}
