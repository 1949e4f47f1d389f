import type { ComponentChildren, VNode } from "preact";
import { useVisitState } from "../app/visits";
import { whole } from "./format";
import { colourOf } from "./letters";

/** The letter of a variant, in its colour. */
export function Badge({ letter = "" }: { letter: string | undefined }): VNode {
  return (
    <span class="badge" style={{ "--colour": colourOf(letter) }}>
      {letter}
    </span>
  );
}

interface HeadingProps {
  title: ComponentChildren;
  about?: ComponentChildren;
  children?: ComponentChildren;
}

/** A page's name, with its actions as children. */
export function PageHeading({ title, about, children }: HeadingProps): VNode {
  return (
    <div class="page-heading">
      <div>
        <h1>{title}</h1>
        {about && <div class="about">{about}</div>}
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

interface CardProps {
  title: string;
  /** The variant that it is about. */
  letter?: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Card({ title, letter, about, actions, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={letter ? `${title} of ${letter}` : title}>
      <header>
        {letter && <Badge letter={letter} />}
        <h2>{title}</h2>
        <span class="about">{about}</span>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** Names and values; those without a value are left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {facts.map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

interface SwitchProps<T> {
  label: string;
  options: readonly T[];
  chosen: T;
  choose: (option: T) => void;
}

/** A row of buttons of which one is pressed. */
export function Switch<T extends string>({ label, options, chosen, choose }: SwitchProps<T>): VNode {
  return (
    <div class="switch" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} aria-pressed={option === chosen} onClick={() => choose(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

/** The first `limit` items, and a button that shows the rest; long lists would hold up the first paint. */
export function useFirst<T>(items: T[], limit: number, what: string): [T[], VNode | null] {
  const [all, setAll] = useVisitState(`all ${what}`, false);
  if (all || items.length <= limit) return [items, null];
  return [
    items.slice(0, limit),
    <button key="more" class="more" onClick={() => setAll(true)}>
      Show all {whole(items.length)} {what}
    </button>,
  ];
}
