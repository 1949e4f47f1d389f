import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./Icon";

interface Props {
  /** Its call is under way. */
  busy: boolean;
  onPress: () => void;
  disabled?: boolean;
  class?: string;
  "aria-keyshortcuts"?: string;
  children: ComponentChildren;
}

/** A button that starts runs. The call often ends between the two clicks of a double click, so the second is ignored. */
export function RunButton({ busy, onPress, children, ...attributes }: Props): VNode {
  return (
    <button {...attributes} aria-disabled={busy || undefined} onClick={({ detail }) => detail > 1 || onPress()}>
      {busy ? <span class="spinner" /> : <Icon name="play" />} {children}
    </button>
  );
}
