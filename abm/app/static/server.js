// The line to Python: Solara's to its server, or a notebook's to its kernel.
//
// Solara offers its kernel only under `debug`, so check this file when its pinned version changes.

const RETRY_MS = 700;
const KERNEL_ENDS = ["restarting", "autorestarting", "terminating", "dead"];

const kernel = () => globalThis.solara?.debug?.kernel();

export const isOffline = () => (kernel()?.connectionStatus ?? "connected") !== "connected";

/** Call `listener` once a notebook's kernel has lost the widget, which is then gone for good. */
export function onWidgetGone(model, listener, closed) {
  model.on("comm:close", listener);
  const statuses = model.widget_manager?.kernel?.statusChanged;
  const onStatus = (_, status) => KERNEL_ENDS.includes(status) && listener();
  statuses?.connect(onStatus);
  closed.addEventListener("abort", () => statuses?.disconnect(onStatus));
}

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
