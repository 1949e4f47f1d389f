// The pages' names for the schemas of a comparison.
import type { Schemas } from "../api/types";

export type Comparison = Schemas["Comparison"];
export type Measure = keyof Comparison["winners"];
export type Ranked = Schemas["Ranked"];
export type Hunk = Schemas["Hunk"];
export type Entry = Schemas["ComparedRun"];
export type Winner = Schemas["Winner"];
