// What a page shows in place of its content, or about it.
import type { ComponentChildren, VNode } from "preact";
import { inPageWords } from "./fields";
import { Icon } from "./Icon";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="empty loading" role="status">
      <span class="spinner" /> Loading
    </div>
  );
}

interface NoticeProps {
  tone?: "info" | "warn" | "bad";
  onShow?: (element: HTMLElement | null) => void;
  children: ComponentChildren;
}

export function Notice({ tone = "info", onShow, children }: NoticeProps): VNode {
  return (
    <div ref={onShow} class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "info" ? "info" : "alert"} />
      <div>{children}</div>
    </div>
  );
}

function scrollToNotice(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

interface ProblemProps {
  title?: string;
  error: { message: string } | undefined;
  retry?: () => void;
  /** Scrolls to it, for what may be set off from elsewhere on the page. */
  reveal?: boolean;
}

export function Problem({ title, error, retry, reveal }: ProblemProps): VNode | null {
  if (!error) return null;
  return (
    <Notice tone="bad" onShow={reveal ? scrollToNotice : undefined}>
      {title && <strong>{title}. </strong>}
      {inPageWords(error.message)}{" "}
      {retry && (
        <button class="link" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}
