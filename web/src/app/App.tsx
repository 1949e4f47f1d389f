import type { VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { useResource } from "../api/hooks";
import type { Fleet } from "../api/types";
import { ComparePage } from "../compare/ComparePage";
import { GpusPage } from "../pages/GpusPage";
import { HistoryPage } from "../pages/HistoryPage";
import { SignInPage } from "../pages/SignInPage";
import { Empty, Problem } from "../parts/states";
import { RunPage } from "../run/RunPage";
import { TablePage } from "../table/TablePage";
import { WorkbenchPage } from "../workbench/WorkbenchPage";
import { FleetContext, SessionContext } from "./context";
import { Header } from "./Header";
import { useRouter } from "./router";
import { isAdmitted, useVisitor } from "./session";

const FLEET_REFRESH_MS = 10_000;

function Page({ address: { pathname, searchParams } }: { address: URL }): VNode {
  const [crash] = useErrorBoundary() as [Error | undefined, unknown];
  if (crash) return <Problem title="This page could not be drawn" error={crash} />;
  const id = /^\/runs\/(\w+)$/.exec(pathname)?.[1];
  if (id) return <RunPage id={id} />;
  switch (pathname) {
    case "/":
    case "/login":
      return <WorkbenchPage copy={searchParams.get("copy")} />;
    case "/compare":
      return <ComparePage parameters={searchParams} />;
    case "/history":
      return <HistoryPage parameters={searchParams} />;
    case "/table":
      return <TablePage />;
    case "/gpus":
      return <GpusPage />;
    default:
      return (
        <Empty title="No such page">
          Try the <a href="/">workbench</a> or the <a href="/history">history</a>.
        </Empty>
      );
  }
}

export function App(): VNode {
  const { address, visit } = useRouter();
  const { session, error, refresh, signOut } = useVisitor();
  const admitted = isAdmitted(session);
  const { data: fleet, reload: reloadFleet } = useResource<Fleet>(admitted ? "/gpus" : null);

  useEffect(() => {
    const timer = setInterval(() => document.hidden || reloadFleet(), FLEET_REFRESH_MS);
    return () => clearInterval(timer);
  }, [reloadFleet]);

  return (
    <FleetContext.Provider value={fleet}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Header path={address.pathname} session={admitted ? session : undefined} onSignOut={signOut} />
      <main id="main" tabIndex={-1}>
        <Problem error={error} retry={session ? signOut : refresh} />
        {session && !admitted && <SignInPage onSignIn={refresh} />}
        {admitted && (
          <SessionContext.Provider value={session}>
            <Page key={`${visit} ${session.name}`} address={address} />
          </SessionContext.Provider>
        )}
      </main>
    </FleetContext.Provider>
  );
}
