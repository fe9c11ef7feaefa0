import { useEffect, useRef } from "preact/hooks";
import { Code, call, hasCode } from "./api/client";
import { signIn } from "./api/session";
import { useAction } from "./ui/actions";
import { Failure, Title } from "./ui/states";

/** The cheapest call that every user may make. */
export function probe(options: { signal?: AbortSignal; headers?: Record<string, string> }) {
  return call("experiments", { query: { pageSize: 1 }, ...options });
}

async function tryToken(fields: FormData): Promise<void> {
  const token = String(fields.get("token")).trim();
  if (!/^[!-~]+$/.test(token)) throw new Error("A token is one word of ASCII characters.");
  await probe({ headers: { Authorization: `Bearer ${token}` } }).catch((error: Error) => {
    if (!hasCode(error, Code.unauthenticated)) throw error;
    const expired = error.message.includes("expired");
    throw new Error(expired ? "This token has expired." : "The server does not accept this token.");
  });
  signIn(token, fields.has("lasting"));
}

export function SignIn() {
  const { busy, error, run } = useAction();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <main class="sign-in">
      <form
        class="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          const fields = new FormData(event.currentTarget);
          run(() => tryToken(fields));
        }}
      >
        <img src="console/icon.svg" alt="" width="44" height="44" />
        <Title text="Sign in" />
        <div class="field">
          <label for="token">Token</label>
          <input id="token" name="token" type="password" required ref={input} />
          <p class="help">
            On your own machine it is in the file <code>token</code> of the server's data directory,
            which <code>slipwayd</code> prints at start. Otherwise, ask your admin.
          </p>
        </div>
        <label class="row">
          <input type="checkbox" name="lasting" />
          Stay signed in on this browser
        </label>
        <Failure error={error} />
        <button type="submit" class="primary" disabled={busy}>
          Sign in to Slipway
        </button>
      </form>
    </main>
  );
}
