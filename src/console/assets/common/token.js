// The token that lets this browser in. A cookie would also go to every other port of this machine,
// so it is kept in the origin's storage.

const KEY = "cogflow.token";

function takeFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem(KEY, token);
  // Keeps it off projectors and screenshots.
  history.replaceState(null, "", location.pathname + location.search);
}
takeFromAddress();
addEventListener("hashchange", takeFromAddress);

/**
 * `path` with the token, or null unless the server proves that it knows the same one: while the
 * daemon is down, another user's program could be listening on its port.
 * @param {string} path
 * @throws if the server does not answer
 */
export async function authorized(path) {
  const token = localStorage.getItem(KEY) ?? "";
  const challenge = crypto.randomUUID();
  const text = new TextEncoder().encode(`${location.port}:${challenge}:${token}`);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", text));
  const expected = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const proof = await (await fetch(`/proof?challenge=${challenge}`)).text();
  return proof === expected ? `${path}?token=${token}` : null;
}
