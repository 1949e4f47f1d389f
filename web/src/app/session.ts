// Who is using the tab.
import { useEffect, useState } from "preact/hooks";
import { callForText, SIGNED_OUT } from "../api/client";
import { useAction, useResource } from "../api/hooks";
import type { Session } from "../api/types";
import { claimTab, releaseTab } from "./memory";

export function isAdmitted(session: Session | undefined): session is Session {
  return session !== undefined && (!session.tokens_required || session.name !== null);
}

interface Visitor {
  /** Undefined until the daemon has answered. The tab holds nothing of anybody else's by then. */
  session?: Session;
  error?: Error;
  refresh: () => void;
  signOut: () => void;
}

export function useVisitor(): Visitor {
  const { data, error, reload: refresh } = useResource<Session>("/session");
  const [session, setSession] = useState<Session>();
  const leaving = useAction();

  useEffect(() => {
    if (isAdmitted(data)) claimTab(data.name ?? "");
    if (data) setSession(data);
  }, [data]);

  useEffect(() => {
    // Tabs share the cookie, so somebody may have signed out or in while this one was hidden.
    const events = [SIGNED_OUT, "visibilitychange", "focus"];
    events.forEach((name) => addEventListener(name, refresh));
    return () => events.forEach((name) => removeEventListener(name, refresh));
  }, [refresh]);

  const signOut = (): void =>
    leaving.start(async () => {
      await callForText("/session", { method: "DELETE" });
      releaseTab();
      setSession({ tokens_required: true, name: null });
      refresh();
    });
  return { session, error: leaving.error ?? (session ? undefined : error), refresh, signOut };
}
