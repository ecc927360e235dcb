import { blockSizeAbove, type Pool } from './pool.js';

/** The words at the start of a block, and those before each mailbox. Both take the room of a packet. */
enum Head {
  /** Its mailboxes, and one more while it is being filled. */
  Users,
  Size,
  Block = -1,
  Words = 8,
}

/**
 * Room for the mailboxes of one window, which lie in the order of their opening. At 8,192 hosts that is 10% quicker than
 * a block for each. A block goes back to the pool with its last mailbox, so that one window's mail makes room for the next.
 */
export class Arena {
  private block = 0;
  private next = 0;
  private end = 0;

  constructor(
    private readonly pool: Pool,
    private readonly usualWords: number,
  ) {}

  take(size: number): number {
    if (this.next + Head.Words + size > this.end) this.renew(size);
    const { words } = this.pool;
    const mailbox = this.next + Head.Words;
    words[this.block + Head.Users]++;
    words[mailbox + Head.Block] = this.block;
    this.next = mailbox + size;
    return mailbox;
  }

  private renew(mailboxWords: number): void {
    const { pool } = this;
    if (this.block !== 0) leave(pool, this.block);
    const size = blockSizeAbove(Math.max(this.usualWords, mailboxWords + 2 * Head.Words) - 1);
    this.block = pool.takeBlock(size);
    pool.words[this.block + Head.Users] = 1;
    pool.words[this.block + Head.Size] = size;
    this.next = this.block + Head.Words;
    this.end = this.block + size;
  }
}

function leave(pool: Pool, block: number): void {
  if (--pool.words[block + Head.Users] === 0) pool.releaseBlock(block, pool.words[block + Head.Size]);
}

export function releaseMailbox(pool: Pool, mailbox: number): void {
  leave(pool, pool.words[mailbox + Head.Block]);
}
