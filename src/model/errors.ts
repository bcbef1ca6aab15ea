export type ErrorKind =
  /** The bytes break their format. */
  | 'malformed'
  | 'truncated'
  /** Valid, but not something that ckptscope reads. */
  | 'unsupported'
  /** Past a stated limit. */
  | 'limit'
  /** The file went away or changed while open, or its host failed. */
  | 'unavailable'
  | 'cancelled'
  /** A fault of ours: nothing that a file holds should lead here. */
  | 'internal';

/** The message names the cause and what to do. Whoever shows it adds the file's name. */
export class ScopeError extends Error {
  override readonly name = 'ScopeError';

  constructor(
    readonly kind: ErrorKind,
    message: string,
  ) {
    super(message);
  }
}

/** The one cut that only reading the values shows, since compressed data has no length to check. */
export const ENDS_EARLY = 'Its compressed data is shorter than its description says.';

export function toScopeError(error: unknown): ScopeError {
  if (error instanceof ScopeError) return error;
  if (!(error instanceof Error)) return new ScopeError('internal', String(error));
  return new ScopeError(error.name === 'AbortError' ? 'cancelled' : 'internal', error.message);
}

export const isCancelled = (error: unknown): boolean => toScopeError(error).kind === 'cancelled';
