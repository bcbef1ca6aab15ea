// Buckets, through the AWS client and its chain of credentials. Each request is signed as it is made,
// so no signature is kept, and a long scan outlives the credentials that it began with.
import {
  GetObjectCommand,
  ListObjectsV2Command,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { FetchHttpHandler } from '@smithy/fetch-http-handler';
import { NoAnswer, StatusFailure } from '../../bytes/http/failures';
import { ScopeError } from '../../model/errors';
import { connect } from './connect';

const LISTING_TIMEOUT_MS = 60_000;

// The client would advise a newer Node on every thread.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const configured = new S3Client().config;
const clients = new Map<string, S3Client>();

function clientIn(region?: string): S3Client {
  return new S3Client({
    region: region ?? (() => configured.region().catch(() => 'us-east-1')),
    followRegionRedirects: true,
    // Other stores than Amazon's seldom have a host name for each bucket.
    forcePathStyle: true,
    // A checksum covers a whole object, and reads are ranges.
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: new FetchHttpHandler({
      customFetch: connect,
      requestTimeout: LISTING_TIMEOUT_MS,
    }),
  });
}

function clientFor(bucket: string): S3Client {
  if (!clients.has(bucket)) clients.set(bucket, clientIn());
  return clients.get(bucket)!;
}

function explained(error: unknown, bucket: string): unknown {
  if (!(error instanceof Error) || error instanceof ScopeError || error.name === 'AbortError')
    return error;
  if (error instanceof S3ServiceException) {
    const advice = `${error.name}. Check the bucket's name, and that your credentials may read it.`;
    return new StatusFailure(error.$metadata.httpStatusCode ?? 400, advice);
  }
  if (/Credentials|Token/.test(error.name)) {
    const advice = "Set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give a public object's https address.";
    return new ScopeError(
      'unavailable',
      `There are no credentials for S3: ${error.message}. ${advice}`,
    );
  }
  return new NoAnswer(`s3://${bucket}`);
}

export async function* listKeys(
  bucket: string,
  prefix: string,
  abortSignal: AbortSignal,
): AsyncIterable<readonly string[]> {
  let next: string | undefined;
  do {
    const command = new ListObjectsV2Command({
      Bucket: bucket,
      Prefix: prefix,
      ContinuationToken: next,
    });
    const page = await clientFor(bucket)
      .send(command, { abortSignal })
      .catch((error: unknown) => Promise.reject(explained(error, bucket)));
    yield page.Contents?.flatMap(({ Key }) => Key ?? []) ?? [];
    next = page.NextContinuationToken;
  } while (next);
}

/** `url` is `s3://BUCKET/KEY`, with the key percent-encoded. */
export async function fetchObject(url: string, init: RequestInit): Promise<Response> {
  const [, , bucket = '', ...path] = url.split('/');
  const command = new GetObjectCommand({ Bucket: bucket, Key: decodeURIComponent(path.join('/')) });
  async function ask(): Promise<Response> {
    const signed = await getSignedUrl(clientFor(bucket), command).catch((error: unknown) =>
      Promise.reject(explained(error, bucket)),
    );
    return connect(signed, init);
  }
  const response = await ask();
  if (response.status !== 301 && response.status !== 400) return response;
  // The bucket may lie in another region than the configured one, which the refusal names.
  const region =
    response.headers.get('x-amz-bucket-region') ??
    /<Region>([\w-]+)</.exec(await response.text())?.[1];
  if (!region) return response;
  clients.set(bucket, clientIn(region));
  return ask();
}
