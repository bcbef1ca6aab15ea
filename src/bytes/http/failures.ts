import { ScopeError } from '../../model/errors';
import { formatBytes, formatDuration } from '../../model/wording';
import { hasHubToken, isOnHub } from './network';

/** A host that ignores ranges sends whole files, which are taken up to this size. */
export const WHOLE_FILE_BYTES = 256 * 2 ** 20;

/** A failure that another try may mend. */
export class PassingFailure extends ScopeError {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super('unavailable', message);
  }
}

export class NoAnswer extends PassingFailure {
  constructor(url: string) {
    super(`${new URL(url).host} did not answer. Check the address and your connection.`);
  }
}

export class StatusFailure extends ScopeError {
  constructor(
    readonly status: number,
    advice: string,
  ) {
    super('unavailable', `The host answered ${status}: ${advice}`);
  }

  get isMissing(): boolean {
    return this.status === 404 || this.status === 410;
  }
}

/** The Hub counts requests in windows of five minutes. */
const LONGEST_WAIT_MS = 310_000;

/** `Retry-After` gives seconds or a date. The Hub's `RateLimit` gives `"api";r=0;t=42`. */
function waitOf({ status, headers }: Response): number {
  const after = headers.get('retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(after)) return Number(after) * 1000;
  // The host's own clock, since this one may be off.
  const untilDate = Date.parse(after) - (Date.parse(headers.get('date') ?? '') || Date.now());
  if (untilDate > 0) return untilDate;
  const reset = /\b(?:t|reset)=(\d+)/.exec(headers.get('ratelimit') ?? '')?.[1];
  return status === 429 ? Number(reset ?? 0) * 1000 : 0;
}

export const hubAdvice = (): string =>
  hasHubToken()
    ? 'Check that the token is valid and may read it, and that its terms are accepted if it is gated.'
    : 'For a private or gated repository, give a token: HF_TOKEN to the command, or in Open URL.';

function denialOf(url: string): string {
  if (isOnHub(url)) return hubAdvice();
  if (url.startsWith('s3:'))
    return 'Check your AWS credentials and the key: without leave to list, S3 says this of a missing one too.';
  return (
    'The file is private or missing, or its signed address has expired. ' +
    'Use a fresh signed address, or download the file and open the copy.'
  );
}

export function failureOf(url: string, response: Response): ScopeError {
  const { status } = response;
  if (status === 408 || status === 429 || status >= 500) {
    const cause = status === 429 ? 'it is limiting requests' : 'it is failing';
    const waitMs = waitOf(response);
    const wait = waitMs > 0 ? formatDuration(waitMs / 1000) : 'a few minutes';
    const message = `The host answered ${status}: ${cause}. Try again in ${wait}.`;
    return waitMs > LONGEST_WAIT_MS
      ? new ScopeError('unavailable', message)
      : new PassingFailure(message, waitMs);
  }
  if (status === 401 || status === 403)
    return new StatusFailure(status, `access is denied. ${denialOf(url)}`);
  if (status === 404 || status === 410)
    return new StatusFailure(status, 'there is no such file. Check the address.');
  return new StatusFailure(status, 'it refused. Download the file and open the copy.');
}

export const dropped = (): PassingFailure =>
  new PassingFailure('The connection kept dropping. Check your connection and try again.');

export const crossOriginRefusal = (url: string): ScopeError =>
  new ScopeError(
    'unavailable',
    `${new URL(url).host} does not let other sites read this address (CORS). ` +
      `Allow ${location.origin} in the host's CORS settings, or run "ckptscope URL", which needs none.`,
  );

export const mixedContent = (): ScopeError =>
  new ScopeError(
    'unavailable',
    'A page on https may not read an http address. Use https, or run "ckptscope URL".',
  );

export const changed = (): ScopeError =>
  new ScopeError(
    'unavailable',
    'The file was changed or deleted on its host after it was opened. Open it again.',
  );

export const wrongBytes = (): ScopeError =>
  new ScopeError(
    'unavailable',
    'The host sent other bytes than were asked for. Download the file and open the copy.',
  );

export const noRanges = (): ScopeError =>
  new ScopeError(
    'limit',
    `The host ignores range requests, and the file is past the limit of ${formatBytes(WHOLE_FILE_BYTES)} for ` +
      'fetching it whole. Download it and open the copy, or run "ckptscope PATH" where it lies.',
  );
