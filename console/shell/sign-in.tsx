import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { send } from "../api/client.ts";
import { signIn } from "../api/session.ts";
import { WARN } from "../parts/badge.tsx";
import { PageHeading } from "../parts/layout.tsx";
import { Notice, Trouble } from "../parts/notice.tsx";
import { Prose } from "../parts/prose.tsx";
import { Brand } from "./frame.tsx";

async function enter(fields: FormData): Promise<void> {
  const token = `${fields.get("token")}`.trim();
  if (!/^[\w.-]+$/.test(token)) throw new Error("That is no token. Paste it alone, with no quotes or other words.");
  await send("me", { token });
  signIn(token, fields.has("remember"));
}

export function SignIn({ ended }: { ended?: string }): ReactNode {
  const entering = useMutation({ mutationFn: enter });
  return (
    <main className="sign-in">
      <Brand />
      <form
        className="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          entering.mutate(new FormData(event.currentTarget));
        }}
      >
        <PageHeading title="Sign in" />
        {ended && entering.isIdle && (
          <Notice look={WARN} role="alert">
            You have been signed out. <Prose text={ended} />
          </Notice>
        )}
        <label className="field">
          Token
          <input name="token" type="password" autoComplete="current-password" required />
        </label>
        <label>
          <input name="remember" type="checkbox" /> Stay signed in on this device
        </label>
        <Trouble error={entering.error} />
        <button type="submit" className="primary">
          {entering.isPending && <span className="spinner" />} Sign in
        </button>
        <p className="faint">
          An admin makes one with <code>daytwo token create</code>.
        </p>
      </form>
    </main>
  );
}
