import type { VNode } from "preact";
import { call } from "../api/client";
import { useAction } from "../api/hooks";
import { useTitle } from "../app/router";
import { Problem } from "../parts/states";

/** Stands in for any page until the visitor has signed in, so that a link still leads where it pointed. */
export function SignInPage({ onSignIn }: { onSignIn: () => void }): VNode {
  useTitle("Sign in");
  const { busy, error, start } = useAction();
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    const token = String(new FormData(event.currentTarget as HTMLFormElement).get("token")).trim();
    start(() => call("/session", { method: "POST", body: { token } }).then(onSignIn));
  };
  return (
    <form class="card stack sign-in" onSubmit={onSubmit}>
      <h1>Sign in</h1>
      <p class="muted">
        This server needs a token. Whoever runs it can make you one with{" "}
        <code class="nowrap">opclock token add NAME</code>.
      </p>
      <label>
        Token <input name="token" type="password" class="mono" autocomplete="current-password" required autofocus />
      </label>
      <Problem error={error} />
      <button class="primary" disabled={busy}>
        Sign in
      </button>
    </form>
  );
}
