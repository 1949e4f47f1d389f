import type { VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { SIGNED_OUT } from "../api/client";
import { useResource } from "../api/hooks";
import type { Fleet, Session } from "../api/types";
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
import { useAddress } from "./router";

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
  const address = useAddress();
  const { data: session, error, reload: reloadSession } = useResource<Session>("/session");
  const admitted = session !== undefined && (!session.tokens_required || session.name !== null);
  const { data: fleet, reload: reloadFleet } = useResource<Fleet>(admitted ? "/gpus" : null);

  useEffect(() => {
    const timer = setInterval(() => document.hidden || reloadFleet(), FLEET_REFRESH_MS);
    addEventListener(SIGNED_OUT, reloadSession);
    return () => {
      clearInterval(timer);
      removeEventListener(SIGNED_OUT, reloadSession);
    };
  }, [reloadFleet, reloadSession]);

  return (
    <FleetContext.Provider value={fleet}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Header path={address.pathname} session={admitted ? session : undefined} onSignOut={reloadSession} />
      <main id="main" tabIndex={-1}>
        {error && <Problem error={error} retry={reloadSession} />}
        {session && !admitted && <SignInPage onSignIn={reloadSession} />}
        {admitted && (
          <SessionContext.Provider value={session}>
            <Page key={address.pathname} address={address} />
          </SessionContext.Provider>
        )}
      </main>
    </FleetContext.Provider>
  );
}
