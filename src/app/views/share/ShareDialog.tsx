import { FileArchive, Globe, Link, ShieldCheck, type LucideIcon } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { toScopeError } from '../../../model/errors';
import { formatCount } from '../../../model/wording';
import { exportCommand, LINK_CHARACTERS, offerOf, type Offer } from '../../state/sharing-offer';
import { contentsOf, listed } from '../../../exchange/privacy/contents';
import { useSnapshot } from '../../state/session';
import { Dialog } from '../../kit/overlays';
import { CopyField } from './CopyField';
import styles from './share.module.css';
import { SummaryMaker } from './SummaryMaker';

/** Chat and mail programs begin to cut links about here. */
const LONG_LINK_CHARACTERS = 4000;

const THEY_GET: Record<Offer['kind'], string> = {
  remote:
    'They get this view and all that is open. Their browser reads the files from where they are hosted.',
  carried:
    'They get this view and all that is open. Every value and setting travels inside the link.',
  site: 'They get this view, and all that this site holds.',
  served: 'They get this view with every value, for as long as the command runs.',
  file: 'Send this HTML file as it is. It opens by double-click, on the view that it was saved with.',
  notebook: 'A page in a notebook has no link. Send a file.',
  none: 'The link holds this view but not the files. They open it, then drop the summary or their own copy of the files on the page.',
};

function cautionsOf({ kind, link, isPrivate, signedLink }: Offer, signed: boolean): string[] {
  const limit = `${formatCount(LINK_CHARACTERS)} characters`;
  return [
    kind === 'served' && 'They need a tunnel of their own to the same port.',
    kind !== 'served' &&
      isPrivate &&
      'It has a local address, so it works only for those who can reach that.',
    signedLink !== undefined &&
      (signed
        ? 'Anyone with the link can read those files until their signatures expire.'
        : 'The signatures of its addresses are left out, so it opens no private file.'),
    kind === 'carried' &&
      link.length > LONG_LINK_CHARACTERS &&
      `It takes ${formatCount(link.length)} of at most ${limit}. Chat programs may cut it; a text file will not.`,
    kind === 'none' && `These files do not fit in a link, which takes at most ${limit}.`,
  ].filter((caution) => caution !== false);
}

function Way({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section className={styles.way} aria-label={title}>
      <h3>
        <Icon size={15} />
        {title}
      </h3>
      {children}
    </section>
  );
}

interface BoxProps {
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
  readonly children: ReactNode;
}

function Box({ checked, onChange, children }: BoxProps): ReactNode {
  return (
    <label className={styles.box}>
      <input
        type="checkbox"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
      {children}
    </label>
  );
}

function Ways({ offer }: { offer: Offer }): ReactNode {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const [withValues, setWithValues] = useState(false);
  const [signed, setSigned] = useState(false);
  const isInNotebook = offer.kind === 'notebook';
  const hasFiles = offer.kind !== 'none' && !isInNotebook;
  const link = (
    <Way icon={Link} title={hasFiles ? 'Link' : 'Link to the view'}>
      <p>{THEY_GET[offer.kind]}</p>
      <CopyField name="link" text={(signed && offer.signedLink) || offer.link} primary={hasFiles} />
      {offer.signedLink !== undefined && (
        <Box checked={signed} onChange={setSigned}>
          Include the signatures
        </Box>
      )}
      {cautionsOf(offer, signed).map((caution) => (
        <p key={caution} className={styles.caution}>
          {caution}
        </p>
      ))}
    </Way>
  );
  if (offer.kind === 'file') return <p>{THEY_GET.file}</p>;
  return (
    <>
      {isInNotebook && <p>{THEY_GET.notebook}</p>}
      {hasFiles && link}
      <Way icon={FileArchive} title="File">
        <p>
          The HTML file opens on this view by double-click, offline. The summary is smaller, and
          opens in any ckptscope. Both hold:
        </p>
        <ul className={styles.contents} aria-label="What the file holds">
          {contentsOf(catalog).map((part) => (
            <li key={part}>{part}</li>
          ))}
          <li>
            {withValues
              ? 'every value of the tensors that fit: a small model is in it whole'
              : 'no weights or inputs'}
          </li>
        </ul>
        <Box checked={withValues} onChange={setWithValues}>
          Include values
        </Box>
        <SummaryMaker primary={!hasFiles} withValues={withValues} />
      </Way>
      {offer.kind === 'none' && link}
      {offer.kind !== 'site' && !isInNotebook && (
        <Way icon={Globe} title="Site">
          <p>
            A folder for any static host, made where the files are. They get the summary, opened on
            this view, and with <code>--with-files</code> every value too.
          </p>
          <SiteCommand command={exportCommand({ withValues, signed })} />
        </Way>
      )}
      {offer.leftOut.length > 0 && (
        <p className={styles.leftOut}>
          <ShieldCheck size={15} />
          <span>
            Left out of{' '}
            {offer.kind === 'remote' || offer.kind === 'served'
              ? 'a file or a site'
              : 'all of these'}
            : {listed(offer.leftOut)}.
          </span>
        </p>
      )}
    </>
  );
}

export default function ShareDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [{ offer, failure }, setState] = useState<{ offer?: Offer; failure?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    offerOf(controller.signal).then(
      (found) => setState({ offer: found }),
      (error: unknown) =>
        controller.signal.aborted || setState({ failure: toScopeError(error).message }),
    );
    return () => controller.abort();
  }, []);
  return (
    <Dialog title="Share this view" onClose={onClose}>
      {offer ? (
        <Ways offer={offer} />
      ) : (
        <p className={failure ? styles.failure : styles.muted} role={failure ? 'alert' : 'status'}>
          {failure ?? 'Making the link…'}
        </p>
      )}
    </Dialog>
  );
}

function SiteCommand({ command }: { command: string | undefined }): ReactNode {
  if (command !== undefined) return <CopyField name="command" text={command} />;
  return (
    <p>
      These files share a name, and a browser does not tell their folders. Give their paths to{' '}
      <code>ckptscope export --out site</code>.
    </p>
  );
}
