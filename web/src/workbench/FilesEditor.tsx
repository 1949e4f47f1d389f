import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { FileList } from "../files/FileList";
import { isIncluded, withInclude } from "../files/includes";
import { chosen, type Picked } from "../files/picked";
import { Icon } from "../parts/Icon";
import { type Bench, type Change, editEach, type Variant } from "./bench";
import type { Uploads } from "./uploads";

function Picker({ name, folder, onPick }: { name: string; folder?: boolean; onPick: (picked: Picked) => void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    onPick(chosen([...(currentTarget.files ?? [])]));
    // Otherwise the same file, chosen again after an edit, would be no change.
    currentTarget.value = "";
  };
  return (
    <>
      <button class="link" onClick={() => input.current?.click()}>
        {name}
      </button>
      <input ref={input} type="file" hidden multiple {...(folder && { webkitdirectory: true })} onChange={onChange} />
    </>
  );
}

interface Props {
  bench: Bench;
  change: Change;
  uploads: Uploads;
  /** Undefined when the files are shared. */
  owner: Variant | undefined;
}

export function FilesEditor({ bench, change, uploads, owner }: Props): VNode {
  const variants = owner ? [owner] : bench.variants;
  const files = variants[0]?.files;
  const add = (picked: Picked): void => uploads.add(picked, owner?.key);
  const include = (path: string): void =>
    change((old) => editEach(old, owner?.key, "prelude", (prelude) => withInclude(prelude, path)));
  const actions = (path: string): VNode => (
    <>
      {path.endsWith(".ptx") ? (
        <small>needs no #include</small>
      ) : variants.every(({ prelude }) => isIncluded(prelude, path)) ? (
        <small>included</small>
      ) : (
        <button
          class="link"
          aria-label={`Include ${path}`}
          title="Adds the line to the prelude"
          onClick={() => include(path)}
        >
          #include
        </button>
      )}
      <button class="quiet square" aria-label={`Remove ${path}`} onClick={() => uploads.remove(path, owner?.key)}>
        <Icon name="close" />
      </button>
    </>
  );
  return (
    <>
      {files && <FileList files={files} actions={actions} />}
      <small role="status">{files && uploads.reports[files]}</small>
      <p class="drop-zone">
        Drop them here, or <Picker name="choose files" onPick={add} /> or <Picker name="a folder" folder onPick={add} />
      </p>
    </>
  );
}
