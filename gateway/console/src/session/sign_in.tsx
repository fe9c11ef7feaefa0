import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import { Code, hasCode } from "../api/errors";
import { useLoad } from "../api/live";
import { savedDrafts } from "../draft/saved";
import { replaceAddress, route } from "../router";
import { useAction } from "../ui/actions";
import { Failure, Notice, Title } from "../ui/states";
import { finishSignIn, startSignIn, takeCallback } from "./oidc";
import { access, type Ending, session, startSession } from "./session";

/** If the provider has just sent the browser back, ends that sign-in on the wanted page. */
export async function returnFromProvider(): Promise<void> {
  const callback = takeCallback();
  if (!callback) return;
  replaceAddress(location.pathname + (callback.pending?.wanted ?? ""));
  // An old or forged link signs nobody out.
  if (!callback.pending && session.peek()) return;
  try {
    const next = await finishSignIn(callback);
    // After any other failure the tokens may be good, and the console tries again.
    await call("GET /v1/me", {}, { token: next.token }).catch((error: Error) => {
      if (!hasCode(error, Code.unauthenticated, Code.permissionDenied)) return;
      throw new Error(`The server does not accept the provider's token: ${error.message}`);
    });
    startSession(next);
  } catch (error) {
    if (!session.peek()) access.value = { state: "refused", message: (error as Error).message };
  }
}

async function tryToken(token: string, lasting: boolean): Promise<void> {
  if (!/^[!-~]+$/.test(token)) throw new Error("A token is one word of ASCII characters.");
  await call("GET /v1/me", {}, { token }).catch((error: Error) => {
    if (!hasCode(error, Code.unauthenticated)) throw error;
    const expired = error.message.includes("expired");
    throw new Error(expired ? "This token has expired." : "The server does not accept this token.");
  });
  startSession({ token, lasting });
}

export function SignIn({ ending }: { ending: Ending }) {
  const behind = route.value.segments.join("/");
  const hasDraft = ending.user && savedDrafts(ending.user).some(({ page }) => page === behind);
  const { busy, error, run } = useAction();
  const [lasting, setLasting] = useState(false);
  const { value } = useLoad((signal) => call("GET /v1/signIn", {}, { signal }), []);
  const provider = value?.authorizationEndpoint ? value : undefined;
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <main class="sign-in">
      <form
        class="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          const token = String(new FormData(event.currentTarget).get("token")).trim();
          run(() => tryToken(token, lasting));
        }}
      >
        <img src="console/icon.svg" alt="" width="44" height="44" />
        <Title text="Sign in" />
        {ending.message && !error && (
          <Notice tone={ending.asked ? "plain" : "bad"}>{ending.message}</Notice>
        )}
        {hasDraft && (
          <Notice tone="wary">
            Your job was not submitted. Its draft is kept for when you sign in as {ending.user}.
          </Notice>
        )}
        {provider && (
          <button
            type="button"
            class="primary"
            disabled={busy}
            onClick={() => run(() => startSignIn(provider, lasting))}
          >
            Sign in with {new URL(provider.authorizationEndpoint).hostname}
          </button>
        )}
        <div class="field">
          <label for="token">{provider ? "Or paste a token" : "Token"}</label>
          <input id="token" name="token" type="password" required ref={input} />
          <p class="help">
            On your own machine it is in the file <code>token</code> of the server's data directory,
            which <code>slipwayd</code> prints at start. Otherwise, ask your admin.
          </p>
        </div>
        <label class="row">
          <input
            type="checkbox"
            name="lasting"
            checked={lasting}
            onChange={(event) => setLasting(event.currentTarget.checked)}
          />
          Stay signed in on this browser
        </label>
        <Failure error={error} />
        <button type="submit" class={provider ? undefined : "primary"} disabled={busy}>
          {provider ? "Sign in with the token" : "Sign in to Slipway"}
        </button>
      </form>
    </main>
  );
}
