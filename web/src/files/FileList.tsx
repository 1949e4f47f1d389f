import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import { count } from "../parts/format";
import { Problem } from "../parts/states";
import { FileLink } from "./FileLink";
import { useFileSet } from "./sets";

const MOST_UNFILTERED = 8;
const MOST_ROWS = 100;

interface Props {
  /** The id of the set. */
  files: string;
  /** The buttons beside a file. */
  actions?: (path: string) => ComponentChildren;
}

export function FileList({ files, actions }: Props): VNode {
  const { data, error, reload } = useFileSet(files);
  const [search, setSearch] = useState("");
  if ((error as ApiError | undefined)?.status === 404)
    return <Problem error={{ message: "The daemon no longer has these files. Add them again." }} />;
  if (!data) return <Problem error={error} retry={reload} />;
  const paths = Object.keys(data.files).sort();
  const searchable = paths.length > MOST_UNFILTERED;
  const found = paths.filter((path) => !searchable || path.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <div class="files">
      {searchable && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder={`Find among ${count(paths.length, "file")}`}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <ul aria-label="Files">
        {found.slice(0, MOST_ROWS).map((path) => (
          <li key={path}>
            <FileLink files={files} path={path}>
              <code>{path}</code>
            </FileLink>
            {actions?.(path)}
          </li>
        ))}
        {found.length > MOST_ROWS && <li class="muted">and {count(found.length - MOST_ROWS, "more file")}</li>}
        {found.length === 0 && <li class="muted">No file matches.</li>}
      </ul>
    </div>
  );
}
