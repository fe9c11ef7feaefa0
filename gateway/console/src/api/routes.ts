// The API's routes, such as "GET /v1/experiments/{id}", with the types of what each takes and gives.
import type { paths } from "../../generated/api";

type Method = "get" | "post" | "patch" | "delete";

export type Route = {
  [Path in keyof paths]: {
    [M in Method]: paths[Path][M] extends object ? `${Uppercase<M>} ${Path}` : never;
  }[Method];
}[keyof paths];

type Operation<R> = R extends `${infer M} ${infer Path extends keyof paths}`
  ? paths[Path][Lowercase<M> & Method]
  : never;

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;

type PathFields<O> = O extends { parameters: { path: infer Fields } } ? Fields : unknown;

type OtherFields<O> = O extends { requestBody?: infer Body; parameters: { query?: infer Query } }
  ? [NonNullable<Body>] extends [never]
    ? [NonNullable<Query>] extends [never]
      ? unknown
      : Query
    : Partial<Json<NonNullable<Body>>>
  : never;

/** The fields of a request, wherever each travels. */
export type Fields<R extends Route> = PathFields<Operation<R>> & OtherFields<Operation<R>> & object;

export type Answer<R extends Route> =
  Operation<R> extends { responses: { 200: infer Response } } ? Json<Response> : never;

/** One message of a streaming route. */
export type Streamed<R extends Route> =
  Answer<R> extends { result?: infer Result } ? Result : never;
