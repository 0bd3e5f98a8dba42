import { type KeyboardEvent, type ReactNode, useRef } from "react";
import type { Look } from "./badge.tsx";
import { Icon } from "./icon.tsx";

export const Mark = ({ look: [tone, shape] }: { look: Look }): ReactNode => (
  <span className={`mark ${tone}`}>
    <Icon shape={shape} />
  </span>
);

interface Props<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly describe: (item: Item) => { readonly key: string; readonly name: string; readonly look: Look };
  readonly chosen: Item | undefined;
  readonly onChoose: (item: Item) => void;
}

/** Many pods or nodes, a square each. They are one stop for Tab, and the arrow keys move among them. */
export function Marks<Item>({ label, items, describe, chosen, onChoose }: Props<Item>): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const stop = Math.max(0, items.indexOf(chosen as Item));

  const onKeyDown = (event: KeyboardEvent, item: Item, at: number): void => {
    const squares = [...(list.current?.children ?? [])] as HTMLElement[];
    const row = squares.filter(({ offsetTop }) => offsetTop === squares[0]?.offsetTop).length;
    const moves: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -row,
      ArrowDown: row,
      Home: -at,
      End: items.length,
      Enter: 0,
      " ": 0,
    };
    const move = moves[event.key];
    if (move === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = Math.min(items.length - 1, Math.max(0, at + move));
    onChoose(items[next] ?? item);
    squares[next]?.focus();
  };

  return (
    <div ref={list} className="marks" role="listbox" aria-label={label} aria-orientation="horizontal">
      {items.map((item, at) => {
        const { key, name, look } = describe(item);
        return (
          <div
            key={key}
            role="option"
            className={`mark ${look[0]}`}
            title={name}
            aria-label={name}
            aria-selected={item === chosen}
            tabIndex={at === stop ? 0 : -1}
            onClick={() => onChoose(item)}
            onKeyDown={(event) => onKeyDown(event, item, at)}
          >
            <Icon shape={look[1]} />
          </div>
        );
      })}
    </div>
  );
}
