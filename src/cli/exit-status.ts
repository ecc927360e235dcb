export enum ExitStatus {
  Done = 0,
  OurFault = 1,
  BadInput = 2,
  Unfinished = 3,
}
