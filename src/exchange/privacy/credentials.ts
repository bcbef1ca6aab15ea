// What a credential looks like: by the key that it stands under, or by its own form.

export const LEFT_OUT = '[left out]';

const words = (key: string): string =>
  key
    .slice(-120)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|[_\d]+$/g, '');

const SERVICES =
  'api|access|auth|secret|private|bearer|refresh|session|oauth|hub|hf|huggingface|hugging_face|wandb|comet|neptune|' +
  'mlflow|clearml|github|gitlab|slack|bot|openai|anthropic|aws|azure|sas|account|ssh|signing|encryption|subscription|licen[sc]e';
const SURELY = new RegExp(
  '(?:password|passwd|passphrase|secret|credential|authorization|cookie)s?$|' +
    '(?:^|_)(?:auth|creds|(?:db|user|smtp|redis|mysql|pg|proxy|admin)_?(?:pass|pwd|pw))$|' +
    `(?:^|_)(?:${SERVICES})_?(?:(?:key|token)s?|key_id|key_base)$`,
);
const PERHAPS = /(?:^|_)(?:token|key|pwd|pass|pw|pat)$/;
/** A vocabulary's own: `pad_token`, DreamBooth's `placeholder_token`. */
const OF_A_VOCABULARY =
  /(?:^|_)(?:pad|bos|eos|unk|sep|cls|mask|start|end|stop|special|image|video|audio|placeholder|initializer|class|instance)_token$/;
/** `<pad>`, `[CLS]`, the `<HUB_TOKEN>` of a Trainer, `${oc.env:TOKEN}`, a value that is not set. */
const STANDS_IN = /^(?:<[^<>]*>|\[[^[\]]*\]|\$\{.*\}|\$[A-Z_]+|none|null|true|false|\**)$/i;

const looksRandom = (value: string): boolean =>
  /\d/.test(value) &&
  /[a-z]/i.test(value) &&
  /[a-z\d]{16}/i.test(value) &&
  !/\s|^[~.]?\//.test(value);

/** All that stands under this key is a credential. */
export const namesCredential = (key: string): boolean => SURELY.test(words(key));

export function isCredential(key: string, value: string): boolean {
  if (STANDS_IN.test(value)) return false;
  const name = words(key);
  if (SURELY.test(name)) return true;
  if (!PERHAPS.test(name) || OF_A_VOCABULARY.test(name)) return false;
  if (name.endsWith('token')) return /^\S{8,}$/.test(value);
  return name.endsWith('pwd') ? !/^[~.]?\//.test(value) : looksRandom(value);
}

/** Credentials whose issuers give them a prefix. */
const ISSUED = [
  /(?:hf|api_org)_(?=[a-zA-Z\d]*[A-Z\d]|[a-z]{30})[a-zA-Z\d]{20,}/,
  /sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}/,
  /(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|gsk|r8|npm|wandb_v1)_(?=\w{0,200}[A-Z\d])\w{20,}/,
  /(?:glpat|xox[abeprs]|xapp|nvapi|pypi)-(?=[\w-]{0,200}[A-Z\d])[\w-]{16,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}/,
  /AIza[\w-]{35}|ya29\.[\w-]{20,}|dapi[a-f\d]{32}/,
  /eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*/,
];

/** Each has two groups: what leads up to the secret, which stays, and the secret. */
const FORMS: readonly (readonly [what: string, form: RegExp])[] = [
  ['a private key', /()(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]+-----|$))/g],
  ['a password in a URL', /(:\/\/[^\s/:@]{0,200}:)(?!\d+[/?#]|\[left)([^\s'"]{1,300})(?=@[\w[])/g],
  ['a password in a URL', /(:\/\/)([\w-]{20,300})(?=@)/g],
  [
    'the signature of a URL',
    /([?&](?:amp;)?(?:[\w-]{0,30}(?:signature|credential|token|secret|password|api_?key|accesskeyid|accessid)|sig|key|auth|hmac|jwt|policy|key-pair-id)=)(?!\[left)([^\s&#'"<>]+)/gi,
  ],
  ['a webhook', /(hooks\.slack\.com\/\w+\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]+)/g],
  ['a token', /(api\.telegram\.org\/(?:file\/)?bot)(\d+:[\w-]+)/g],
  ['a password', /(\bcurl [^\n]{0,500}?(?:-u|--user)[ =]["']?[^\s:]{1,200}:)(?!\[left)([^\s"']+)/g],
  ['a token', /(\bBearer )(?=\S{0,200}\d)([\w.~+/=-]{12,})/g],
  [
    'a token',
    new RegExp(`()(?<![a-zA-Z\\d])(${ISSUED.map(({ source }) => source).join('|')})`, 'g'),
  ],
];

/** `key=value`, `"key": "value"` and `--key value`, as in a command line, a `repr` or embedded JSON or YAML. */
const SETTING =
  /(?<![\w.-])(--[\w.-]{1,80} +(?!-)|[\w.-]{1,80}(?:\\?["'])?(?: ?= ?|: ?))(?=(\\?["'])([^"'\n]{1,4000}?)\2|((?:(?:Basic|Bearer|Token) )?[^\s,;&"'(){}[\]]{1,4000})(?![^\s,;&"')}\]]))/g;

function withoutSettings(text: string, onFound: (what: string) => void): string {
  let [cleaned, done] = ['', 0];
  for (const { 0: lead, 2: quote = '', 3: quoted, 4: bare = '', index } of text.matchAll(SETTING)) {
    const value = quoted ?? bare;
    // A vocabulary gives `"password": 2023`, and a sentence "its secret: it is".
    const isWord = quoted === undefined && /^\d+$|^[a-z]{1,7}\.?$/.test(value) && /: ?$/.test(lead);
    if (index < done || isWord || !isCredential(lead, value)) continue;
    onFound(lead.replace(/^-+|[^\w]+$/g, ''));
    const start = index + lead.length + quote.length;
    cleaned += text.slice(done, start) + LEFT_OUT;
    done = start + value.length;
  }
  return cleaned + text.slice(done);
}

/** `onFound` gets the kind or the key of each, and never the secret. */
export function withoutCredentials(text: string, onFound: (what: string) => void): string {
  const formless = FORMS.reduce(
    (rest, [what, form]) =>
      rest.replace(form, (_, lead: string) => {
        onFound(what);
        return lead + LEFT_OUT;
      }),
    text,
  );
  return withoutSettings(formless, onFound);
}
