import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Menu } from "./Menu";

const NOTICE_MS = 2500;

export interface Copyable {
  name: string;
  /** Where the text is saved when the browser keeps the clipboard from the page, as it does over plain HTTP. */
  file: string;
  text: () => Promise<string> | string;
}

function save(file: string, text: string): void {
  const link = document.createElement("a");
  link.download = file;
  link.href = URL.createObjectURL(new Blob([text]));
  link.click();
  URL.revokeObjectURL(link.href);
}

async function copy({ file, text }: Copyable): Promise<string> {
  const content = await text();
  try {
    await navigator.clipboard.writeText(content);
    return "Copied to the clipboard";
  } catch {
    save(file, content);
    return `Saved as ${file}`;
  }
}

export function CopyMenu({ items }: { items: Copyable[] }): VNode {
  const [notice, setNotice] = useState("");
  const choose = async (item: Copyable): Promise<void> => {
    setNotice(await copy(item).catch((error: Error) => error.message));
    setTimeout(() => setNotice(""), NOTICE_MS);
  };
  return (
    <>
      <Menu label="Copy as">
        {items.map((item) => (
          <button key={item.name} onClick={() => choose(item)}>
            {item.name}
          </button>
        ))}
      </Menu>
      <span class="toast" role="status">
        {notice}
      </span>
    </>
  );
}
