const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Takes the process's listeners off a signal, until the returned function is called. */
export function suspendListeners(signal: NodeJS.Signals): () => void {
  const listeners = process.rawListeners(signal) as (() => void)[];
  process.removeAllListeners(signal);
  return () => {
    process.removeAllListeners(signal);
    for (const listener of listeners) process.on(signal, listener);
  };
}

/** Listeners cannot run during synchronous work, so a signal would go unheard. Without them, it ends the process. */
export function withDefaultSignals<T>(work: () => T): T {
  const restorers = ENDING_SIGNALS.map(suspendListeners);
  try {
    return work();
  } finally {
    for (const restore of restorers) restore();
  }
}
