import { createContext } from "preact";
import type { Fleet, Session } from "../api/types";

export const SessionContext = createContext<Session>({ tokens_required: false, name: null });

/** Every box's GPUs; undefined until the daemon has answered. */
export const FleetContext = createContext<Fleet | undefined>(undefined);

/** The names of the models of GPU that are up. */
export function modelsUp(fleet: Fleet | undefined): string[] {
  return [...new Set(fleet?.gpus.filter((gpu) => gpu.up).map((gpu) => gpu.name))];
}
