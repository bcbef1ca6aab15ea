import { ScopeError } from '../../model/errors';

const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

let proxying: Promise<void> | undefined;

/** Node's own `fetch` heeds no proxy. */
async function heedProxies(): Promise<void> {
  const variable = PROXY_VARIABLES.find((name) => process.env[name]);
  if (!variable) return;
  const { EnvHttpProxyAgent, install, setGlobalDispatcher } = await import('undici');
  // As curl does, take `proxy:3128` for an http address.
  const proxy = (name: string): string | undefined =>
    (process.env[name] || process.env[name.toUpperCase()])?.replace(/^(?!\w+:\/\/|$)/, 'http://');
  const [httpProxy, httpsProxy] = [proxy('http_proxy'), proxy('https_proxy')];
  if ([httpProxy, httpsProxy].some((address) => address && !URL.canParse(address)))
    throw new ScopeError('unavailable', `${variable} is not the address of a proxy.`);
  install();
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy, httpsProxy }));
}

function* causesOf(error: unknown): Iterable<NodeJS.ErrnoException> {
  for (let cause = error; cause instanceof Error; cause = cause.cause) yield cause;
}

/** Names the failures that another try will not mend. */
function explained(error: unknown, host: string): unknown {
  for (const { code, message } of causesOf(error)) {
    if (/CERT|UNABLE_TO_VERIFY/.test(String(code))) {
      const cause = `The certificate of ${host} is not trusted: ${message.split(/[:;]/)[0]}.`;
      const advice = 'If your own authority signed it, name its file in NODE_EXTRA_CA_CERTS.';
      return new ScopeError('unavailable', `${cause} ${advice}`);
    }
    const status = /^Proxy response \((4\d\d)\)/.exec(message)?.[1];
    if (status) {
      const cause = `The proxy answered ${status} when asked for ${host}.`;
      return new ScopeError('unavailable', `${cause} Check HTTPS_PROXY and NO_PROXY.`);
    }
  }
  return error;
}

/** `fetch`, through the proxy that the environment names. */
export const connect: typeof fetch = async (input, init) => {
  await (proxying ??= heedProxies());
  // A request may be of the `fetch` that has just been replaced.
  const isRequest = typeof input === 'object' && 'url' in input;
  const url = isRequest ? input.url : input;
  const own = isRequest && {
    method: input.method,
    headers: [...input.headers],
    body: input.body && (await input.arrayBuffer()),
    signal: input.signal,
  };
  const headers = [...new Headers(init?.headers)];
  return fetch(url, { ...init, headers, ...own }).catch((error: unknown) => {
    throw explained(error, new URL(url).host);
  });
};
