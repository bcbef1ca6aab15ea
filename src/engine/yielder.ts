/** A message to oneself, because timers are slowed when nested or in a hidden tab. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** To await often in a long loop: every `everyMs` it lets other tasks in. It throws once aborted. */
export function yielder(everyMs: number, signal?: AbortSignal): () => Promise<void> {
  let lastMs = performance.now();
  return async () => {
    if (performance.now() - lastMs > everyMs) {
      await nextTask();
      lastMs = performance.now();
    }
    signal?.throwIfAborted();
  };
}
