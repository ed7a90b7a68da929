// The typed calls of every route.

import type { Client } from "openapi-fetch";
import type { paths } from "./schema.js";

export type Api = Client<paths>;

/** Returns the body of a call that always has one. A call that fails has thrown already. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  const { data } = await call;
  return data as Body;
}
