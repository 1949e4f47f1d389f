import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Viewer } from "../code/Editor";
import { Icon } from "../parts/Icon";
import { Loading, Problem } from "../parts/states";
import { useFileTexts } from "./sets";

interface Place {
  /** The id of the set. */
  files: string | undefined;
  path: string;
  line?: number;
}

function FileDialog({ files, path, line, onClose }: Place & { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement | null>(null);
  const { texts, error } = useFileTexts(files, [path]);
  const text = texts?.get(path);
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="card file" aria-label={path} onClose={onClose}>
      <header>
        <h2 class="mono clip">{path}</h2>
        <button class="quiet square" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </header>
      <Problem error={error} />
      {text === undefined ? (
        !error && <Loading />
      ) : (
        <Viewer
          label="Text of the file"
          language={path.endsWith(".ptx") ? "assembly" : "cuda"}
          text={text}
          line={line}
        />
      )}
    </dialog>
  );
}

/** Opens one of a request's files over the page. */
export function FileLink({ children, ...place }: Place & { children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button class="link file-link" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {children}
      </button>
      {open && <FileDialog {...place} onClose={() => setOpen(false)} />}
    </>
  );
}
