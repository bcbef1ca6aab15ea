import { ScopeError } from '../../model/errors';
import { formatBytes } from '../../model/wording';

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

export function failureOf({ status, headers }: Response): ScopeError {
  if (status === 408 || status === 429 || status >= 500) {
    const cause = status === 429 ? 'it is limiting requests' : 'it is failing';
    const seconds = Number(headers.get('retry-after')) || 0;
    const message = `The host answered ${status}: ${cause}. Try again in a few minutes.`;
    return new PassingFailure(message, seconds * 1000);
  }
  if (status === 401 || status === 403) {
    const advice =
      'access is denied. The file is private, or its signed address has expired. ' +
      'Use a fresh signed address, or download the file and open the copy.';
    return new StatusFailure(status, advice);
  }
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
