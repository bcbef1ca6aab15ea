/** The paths at which the command answers. Each needs its secret. */
export const ROUTES = { ask: 'ask', renewal: 'renewal', files: 'files' };

/** The parameter of the query that holds the secret. */
export const SECRET = 'token';

/** With a refusal: what turns the renewal key into the secret of this start of the command. */
export const SALT_HEADER = 'Ckptscope-Salt';

export const QUESTION_TYPE = 'application/msgpack';
