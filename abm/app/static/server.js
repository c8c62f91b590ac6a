// Solara's line to the server. In a notebook there is none, and Jupyter looks after its own.
//
// Solara offers its kernel only under `debug`, so check this file when its pinned version changes.

const RETRY_MS = 700;

const kernel = () => globalThis.solara?.debug?.kernel();

export const isOffline = () => (kernel()?.connectionStatus ?? "connected") !== "connected";

/** Reconnect as soon as the server answers. Solara waits up to 30 s, and in the end gives up. */
export async function keepConnected(closed) {
  while (!closed.aborted) {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    if (!isOffline() || kernel().isDisposed) continue;
    try {
      await fetch(`${solara.rootPath}/readyz`, { signal: AbortSignal.timeout(5000) });
      if (isOffline()) await kernel().reconnect();
    } catch {
      // It is still out of reach, as the page already says.
    }
  }
}
