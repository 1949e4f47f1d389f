// What a page shows in place of its content, or about it.
import type { ComponentChildren, VNode } from "preact";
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

export function Notice({
  tone = "info",
  children,
}: {
  tone?: "info" | "warn" | "bad";
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "info" ? "info" : "alert"} />
      <div>{children}</div>
    </div>
  );
}

interface ProblemProps {
  title?: string;
  error: { message: string } | undefined;
  retry?: () => void;
}

export function Problem({ title, error, retry }: ProblemProps): VNode | null {
  if (!error) return null;
  return (
    <Notice tone="bad">
      {title && <strong>{title}. </strong>}
      {error.message}{" "}
      {retry && (
        <button class="link" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}
