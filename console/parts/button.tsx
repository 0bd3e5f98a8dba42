import type { ReactNode } from "react";

interface Props {
  readonly isPrimary?: boolean;
  readonly isBusy?: boolean;
  /** Whether something has to be done first. Words nearby say what. */
  readonly isWaiting?: boolean;
  readonly onClick: () => void;
  readonly children: ReactNode;
}

/** It is never `disabled`, which would drop the keyboard's focus. */
export const Button = ({ isPrimary, isBusy, isWaiting, onClick, children }: Props): ReactNode => (
  <button
    type="button"
    className={isPrimary ? "primary" : undefined}
    aria-disabled={isBusy || isWaiting}
    onClick={isBusy || isWaiting ? undefined : onClick}
  >
    {isBusy && <span className="spinner" />}
    {children}
  </button>
);
