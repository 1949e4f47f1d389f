// Lists that are typed on one line. An item in double quotes may hold the separator; a quote in it is doubled.

interface ListSyntax {
  read: (text: string) => string[];
  /** Gives text that reads as the same items. */
  write: (items: string[]) => string;
}

function listSyntax(separator: RegExp, joiner: string): ListSyntax {
  const item = new RegExp(String.raw`\s*(?:"((?:[^"]|"")*)"|(.*?))\s*(?:${separator.source}|$)`, "gy");
  const quoted = (text: string): string =>
    separator.test(text) || text.startsWith('"') ? `"${text.replaceAll('"', '""')}"` : text;
  return {
    read: (text) =>
      [...text.matchAll(item)]
        .map(([, inQuotes, bare = ""]) => inQuotes?.replaceAll('""', '"') ?? bare)
        .filter(Boolean),
    write: (items) => items.map(quoted).join(joiner),
  };
}

export const COMMA_LIST = listSyntax(/,/, ", ");

/** A flag starts with a dash and a letter, so `-DOFF=4 - 1` is one. */
export const FLAGS = listSyntax(/\s(?="?--?[A-Za-z])/, " ");
