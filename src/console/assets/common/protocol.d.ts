// The parts of the socket protocol that the pages use. For the type checker only; never served.

export type Level = "low" | "medium" | "high";
export type FlowState = "flow" | "boredom" | "anxiety";
export type Sensor = "eeg" | "gsr" | "ppg";
export type Posterior = Record<FlowState, number>;

export interface SensorStatus {
  status: "ok" | "noisy" | "no_contact" | "stalled" | "disconnected";
  quality: number;
  advice?: string;
}

export interface State {
  type: "state";
  station: string;
  t: number;
  elapsed_s: number;
  status: "ok" | "calibrating" | "no_signal";
  posterior: Posterior | null;
  state: FlowState | "unknown";
  expected: Posterior | null;
  context: { difficulty: Level | null; skill: Level | null };
  baseline: { source: "automatic" | "command"; progress: Partial<Record<Sensor, number>> };
  influence: Partial<Record<Sensor, number | null>> | null;
  advice: "raise" | "keep" | "lower" | null;
  contradiction: { suspect: Sensor | null } | null;
  sensors: Partial<Record<Sensor, SensorStatus>>;
  features: Record<Sensor, Record<string, number | null> | null>;
  session: string | null;
  participant: string | null;
  recording: "on" | "off" | "buffering" | "failed";
  warning: string | null;
}

export type Event = { type: "event"; station: string; t: number; session: string | null } & (
  | { event: "mark"; label: string }
  | { event: "label"; state: FlowState }
  | { event: "context"; difficulty: Level | null }
  | { event: "baseline" }
);

export interface SessionSummary {
  seconds: number;
  usable_share: number;
  sensors: Partial<
    Record<
      Sensor,
      { usable_share: number; gaps: number; gap_s: number; true_rate_hz: number | null }
    >
  >;
  marks: Record<string, number>;
  labels: number;
  answers: number;
}

export interface Request {
  cmd: string;
  [argument: string]: unknown;
}

export interface Reply {
  type: "reply";
  id: number;
  ok: boolean;
  code?: string;
  error?: string;
  session?: string;
  summary?: SessionSummary;
  posterior?: Posterior | null;
}

export type Message =
  | { type: "hello"; source: "live" | "simulated" | "replay"; stations: string[] }
  | {
      type: "samples";
      station: string;
      sensor: Sensor;
      t: number;
      rate_hz: number;
      values: number[];
    }
  | { type: "beat"; station: string; t: number }
  | State
  | Event
  | Reply;
