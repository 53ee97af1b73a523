// The official TypeScript SDK, from where the rig's setup installs it.
import { createRequire } from "node:module";

export const load = createRequire(`${process.env.RIG_DIR}/sdk/`);
