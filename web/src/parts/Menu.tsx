import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "./Icon";

interface Props {
  label: ComponentChildren;
  quiet?: boolean;
  /** Buttons and links. */
  children: ComponentChildren;
}

/** A drop-down list. Arrow keys move in it; a choice, Escape or a click elsewhere closes it. */
export function Menu({ label, quiet, children }: Props): VNode {
  const details = useRef<HTMLDetailsElement>(null);

  useEffect(() => {
    const closeIfOutside = (event: Event): void => {
      if (details.current && !details.current.contains(event.target as Node)) details.current.open = false;
    };
    const events = ["pointerdown", "focusin"];
    events.forEach((name) => addEventListener(name, closeIfOutside));
    return () => events.forEach((name) => removeEventListener(name, closeIfOutside));
  }, []);

  const close = (): void => {
    details.current?.removeAttribute("open");
    details.current?.querySelector("summary")?.focus();
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") close();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !details.current) return;
    event.preventDefault();
    details.current.open = true;
    const items = [...details.current.querySelectorAll<HTMLElement>("button, a")];
    items.at((items.indexOf(event.target as HTMLElement) + step) % items.length)?.focus();
  };

  return (
    <details class="menu" ref={details} onKeyDown={onKeyDown}>
      <summary class={quiet ? "button quiet" : "button"}>
        <span>{label}</span>
        <Icon name="down" />
      </summary>
      <div class="menu-items" onClick={close}>
        {children}
      </div>
    </details>
  );
}
