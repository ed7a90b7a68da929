// The typed calls of every route.

import type { Client } from "openapi-fetch";
import type { paths } from "./schema.js";

export type Api = Client<paths>;

/** Returns the body of a call that always has one. A call that fails has thrown already. */
export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  const { data } = await call;
  return data as Body;
}

/**
 * Posts JSON text to one of a queue's routes, such as `checkout`, and returns the reply's body. These
 * calls are so frequent that they go past the typed ones.
 */
export type PostToQueue = <Body>(route: string, json: string) => Promise<Body>;
