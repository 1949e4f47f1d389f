import type { RunRequest } from "../api/types";
import examples from "./examples.json";

export const EXAMPLES = examples as { name: string; about: string; requests: RunRequest[] }[];
