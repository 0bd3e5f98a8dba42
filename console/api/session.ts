import { useSyncExternalStore } from "react";

// Who is signed in. The token goes in a header and never in a cookie, so no other site can make a request with it.

const KEY = "daytwo.token";
const STORAGES = [sessionStorage, localStorage];

interface Session {
  readonly token?: string;
  /** Why the last one has ended, if the user did not end it. */
  readonly ended?: string;
}

let session: Session = { token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? undefined };
const listeners = new Set<() => void>();

function become(next: Session): void {
  session = next;
  for (const listener of listeners) listener();
}

export const currentToken = (): string | undefined => session.token;

export function signIn(token: string, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
  become({ token });
}

/** For when the server no longer takes the token. */
export function endSession(ended: string): void {
  for (const storage of STORAGES) if (storage.getItem(KEY) === session.token) storage.removeItem(KEY);
  become({ ended });
}

export function signOut(): void {
  for (const storage of STORAGES) storage.removeItem(KEY);
  become({});
}

/** A link may end in `#token=…`, which a browser sends to no server. */
export function signInFromLink(): void {
  const token = /^#token=([\w.-]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(token, false);
}

addEventListener("hashchange", signInFromLink);

// Signing out of one tab signs the others out too, if they share its token.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === KEY && oldValue === session.token && newValue === null) signOut();
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const onSignOut = (listener: () => void): void =>
  void subscribe(() => !session.token && !session.ended && listener());

export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);
