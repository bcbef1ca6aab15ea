import workerUrl from '../../backend/web-worker?worker&url';

let starter: string | undefined;

export function startWorker(): Worker {
  // The page's <meta> Content-Security-Policy binds a worker only if it starts from a blob.
  const script = `import ${JSON.stringify(new URL(workerUrl, import.meta.url).href)};`;
  starter ??= URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  return new Worker(starter, { type: 'module' });
}
