// The console as a public client of the server's OIDC provider: the code flow with PKCE.
import * as oauth from "oauth4webapi";
import type { Provider } from "../api/types";
import { tabStore } from "../storage";
import type { Tokens } from "./session";

const PENDING_KEY = "slipway.pendingSignIn";
const REQUEST_TIMEOUT_MS = 20_000;
const MAX_REFRESH_LEAD_S = 60;
const ASSUMED_LIFETIME_S = 300;
// The server checks signatures. The library only compares an ID token's header with this list.
const ALGORITHMS = ["RS", "PS", "ES"]
  .flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`))
  .concat("EdDSA", "Ed25519");

/** What a tab remembers while it is at the provider. */
interface PendingSignIn {
  provider: Provider;
  state: string;
  nonce?: string;
  verifier: string;
  lasting: boolean;
  /** The fragment of the page that the user wanted. */
  wanted: string;
}

/** The provider gave no verdict, so a later try may succeed. */
export class ProviderUnavailable extends Error {}

function partiesOf(provider: Provider): [oauth.AuthorizationServer, oauth.Client] {
  const server = {
    issuer: provider.issuer,
    token_endpoint: provider.tokenEndpoint,
    id_token_signing_alg_values_supported: ALGORITHMS,
  };
  return [server, { client_id: provider.clientId }];
}

function redirectUri(): string {
  return location.origin + location.pathname;
}

/** Sends a request to the token endpoint. */
async function reach(send: (options: oauth.TokenEndpointRequestOptions) => Promise<Response>) {
  const response = await send({
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    // The server names a plain HTTP endpoint only if it is on loopback.
    [oauth.allowInsecureRequests]: true,
  }).catch(() => {
    throw new ProviderUnavailable(
      `The sign-in provider cannot be reached, or does not allow requests from ${location.origin}.`,
    );
  });
  if (response.status >= 500 || response.status === 429) {
    throw new ProviderUnavailable(
      `The sign-in provider answered with HTTP status ${response.status}.`,
    );
  }
  return response;
}

/** Throws an error of the library again, in words for the user. */
function explain(error: unknown): never {
  if (
    error instanceof oauth.AuthorizationResponseError ||
    error instanceof oauth.ResponseBodyError
  ) {
    const description = error.error_description ? `: ${error.error_description}` : "";
    throw new Error(`The sign-in provider refused (${error.error})${description}`);
  }
  if (!(error instanceof Error) || error instanceof ProviderUnavailable) throw error;
  if (error.cause instanceof Response && !error.cause.ok) {
    throw new Error(`The sign-in provider refused with HTTP status ${error.cause.status}.`);
  }
  throw new Error(`The sign-in provider's answer is not valid: ${error.message}.`);
}

/** How long the new bearer token lasts. */
function secondsLeft(provider: Provider, answer: oauth.TokenEndpointResponse): number {
  const claims = provider.useAccessToken ? undefined : oauth.getValidatedIdTokenClaims(answer);
  if (!claims) return answer.expires_in || ASSUMED_LIFETIME_S;
  // `iat` may be minutes before the issue, as Entra's is, and the browser's clock may be behind.
  return Math.min(claims.exp - claims.iat, claims.exp - Date.now() / 1000);
}

/** `refreshToken` stays in use unless the answer has a new one. */
function tokensOf(
  provider: Provider,
  answer: oauth.TokenEndpointResponse,
  lasting: boolean,
  refreshToken?: string,
): Tokens {
  const token = provider.useAccessToken ? answer.access_token : answer.id_token;
  if (!token) {
    throw new Error(
      "The sign-in provider gave no ID token. To use its access tokens, the server needs " +
        "--oidc-client-id, and their audience as --oidc-audience.",
    );
  }
  const next = answer.refresh_token ?? refreshToken;
  if (!next) return { token, lasting };
  const left = secondsLeft(provider, answer);
  const wait = Math.max(1, left - Math.min(left / 4, MAX_REFRESH_LEAD_S));
  return { token, lasting, refresh: { provider, token: next, due: Date.now() + 1000 * wait } };
}

/** Sends the browser to the provider. */
export async function startSignIn(provider: Provider, lasting: boolean): Promise<void> {
  // Other pages have no SHA-256 for PKCE.
  if (!isSecureContext) throw new Error("To sign in with the provider, open this page by HTTPS.");
  const pending: PendingSignIn = {
    provider,
    state: oauth.generateRandomState(),
    nonce: provider.scopes.includes("openid") ? oauth.generateRandomNonce() : undefined,
    verifier: oauth.generateRandomCodeVerifier(),
    lasting,
    wanted: location.hash,
  };
  const url = new URL(provider.authorizationEndpoint);
  for (const [name, value] of Object.entries({
    response_type: "code",
    client_id: provider.clientId,
    redirect_uri: redirectUri(),
    scope: provider.scopes.join(" "),
    state: pending.state,
    nonce: pending.nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(pending.verifier),
    code_challenge_method: "S256",
  })) {
    if (value) url.searchParams.set(name, value);
  }
  if (!tabStore.set(PENDING_KEY, pending)) {
    throw new Error("To sign in with the provider, let this site store data in the browser.");
  }
  location.assign(url);
}

/** What the provider sent the browser back with, and the sign-in that this tab had started. */
export interface Callback {
  parameters: URLSearchParams;
  pending?: PendingSignIn;
}

/** The callback in the page's address, if there is one. A pending sign-in is given only once. */
export function takeCallback(): Callback | undefined {
  const parameters = new URLSearchParams(location.search);
  if (!parameters.has("code") && !parameters.has("error")) return undefined;
  const pending = tabStore.get<PendingSignIn>(PENDING_KEY);
  tabStore.remove(PENDING_KEY);
  return { parameters, pending };
}

/** Trades the callback's code for tokens. */
export async function finishSignIn({ parameters, pending }: Callback): Promise<Tokens> {
  if (!pending || parameters.get("state") !== pending.state) {
    throw new Error("This answer is not for a sign-in that this tab started. Sign in again.");
  }
  const { provider, state, nonce, verifier, lasting } = pending;
  const [server, client] = partiesOf(provider);
  const trade = async () => {
    const checked = oauth.validateAuthResponse(server, client, parameters, state);
    const response = await reach((options) =>
      oauth.authorizationCodeGrantRequest(
        server,
        client,
        oauth.None(),
        checked,
        redirectUri(),
        verifier,
        options,
      ),
    );
    return oauth.processAuthorizationCodeResponse(server, client, response, {
      expectedNonce: nonce,
    });
  };
  return tokensOf(provider, await trade().catch(explain), lasting);
}

/** Trades a refresh token for the next tokens. */
export async function refreshTokens(
  provider: Provider,
  refreshToken: string,
  lasting: boolean,
): Promise<Tokens> {
  const [server, client] = partiesOf(provider);
  const response = await reach((options) =>
    oauth.refreshTokenGrantRequest(server, client, oauth.None(), refreshToken, options),
  );
  const answer = await oauth.processRefreshTokenResponse(server, client, response).catch(explain);
  return tokensOf(provider, answer, lasting, refreshToken);
}
