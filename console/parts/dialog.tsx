import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Trouble } from "./notice.tsx";

interface Props {
  readonly title: string;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** The browser keeps the focus inside it, closes it on Escape, and then gives the focus back. */
export function Dialog({ title, onClose, children }: Props): ReactNode {
  const [dialog, heading] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, [dialog]);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={({ currentTarget }) => currentTarget.open || onClose()}>
      <h2 id={heading}>{title}</h2>
      {children}
    </dialog>
  );
}

interface FormProps {
  /** What submitting it sends. */
  readonly request: { readonly isPending: boolean; readonly error: Error | null };
  readonly verb: string;
  readonly isDangerous?: boolean;
  readonly onSubmit: (fields: FormData) => void;
  readonly children: ReactNode;
}

/** "Back" comes first, so that in a dialog with no field a stray Enter changes nothing. */
export const DialogForm = ({ request, verb, isDangerous, onSubmit, children }: FormProps): ReactNode => (
  <form
    className="stack"
    onSubmit={(event) => {
      event.preventDefault();
      if (!request.isPending) onSubmit(new FormData(event.currentTarget));
    }}
  >
    {children}
    <Trouble error={request.error} />
    <div className="buttons">
      <button type="button" onClick={({ currentTarget }) => currentTarget.closest("dialog")?.close()}>
        {request.isPending ? "Hide" : "Back"}
      </button>
      <button type="submit" className={isDangerous ? "danger" : "primary"} aria-disabled={request.isPending}>
        {request.isPending && <span className="spinner" />}
        {verb}
      </button>
    </div>
  </form>
);
