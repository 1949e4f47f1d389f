import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Session } from "../api/types";
import { count, shortGpu } from "../parts/format";
import { Icon } from "../parts/Icon";
import { Menu } from "../parts/Menu";
import { FleetContext } from "./context";
import { toggleTheme } from "./theme";

const PAGES = [
  ["/", "Workbench"],
  ["/history", "History"],
  ["/table", "Instruction table"],
] as const;

function FleetLink(): VNode | null {
  const gpus = useContext(FleetContext)?.gpus;
  if (!gpus) return null;
  const up = gpus.filter((gpu) => gpu.up);
  let text = `${up.length} of ${count(gpus.length, "GPU")} up`;
  if (gpus.length === 0) text = "No GPU";
  else if (up.length === gpus.length) text = up[0] && up.length === 1 ? shortGpu(up[0].name) : count(up.length, "GPU");
  return (
    <a class="fleet" href="/gpus" title="GPUs and queue">
      <span class={`dot ${up.length > 0 && up.length === gpus.length ? "good" : "warn"}`} />
      <span>{text}</span>
    </a>
  );
}

function Identity({ session, onSignOut }: { session: Session; onSignOut: () => void }): VNode {
  if (session.tokens_required) {
    return (
      <Menu label={session.name} quiet>
        <button onClick={onSignOut}>Sign out</button>
      </Menu>
    );
  }
  return (
    <input
      class="author"
      aria-label="Your name"
      placeholder="Your name"
      title="The author of the runs that you start"
      defaultValue={localStorage.getItem("author") ?? ""}
      onInput={(event) => localStorage.setItem("author", event.currentTarget.value.trim())}
    />
  );
}

interface Props {
  path: string;
  /** Undefined until the visitor is let in. */
  session: Session | undefined;
  onSignOut: () => void;
}

export function Header({ path, session, onSignOut }: Props): VNode {
  return (
    <header class="top">
      <a class="brand" href="/">
        <span class="logo" />
        opclock
      </a>
      <nav aria-label="Pages">
        {session &&
          PAGES.map(([address, name]) => (
            <a key={address} href={address} aria-current={path === address ? "page" : undefined}>
              {name}
            </a>
          ))}
      </nav>
      <FleetLink />
      {session && <Identity session={session} onSignOut={onSignOut} />}
      <button class="quiet square" aria-label="Switch between light and dark" onClick={toggleTheme}>
        <Icon name="theme" />
      </button>
    </header>
  );
}
