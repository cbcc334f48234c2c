//! Keeps requests under AWS's throttles, which is quicker than retrying into them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::once::Once;

/// One token bucket for each action, account and region.
#[derive(Default)]
pub struct Pacer(Once<(&'static str, String, String), Arc<Mutex<Bucket>>>);

impl Pacer {
    /// Waits for a turn. Turns go in order of asking, and a task that gives up spends nothing.
    pub async fn turn(&self, action: &'static str, account: &str, region: &str) {
        let full = async { Arc::new(Mutex::new(Bucket::full(action, Instant::now()))) };
        let bucket = self.0.get((action, account.into(), region.into()), full).await;
        let mut bucket = bucket.lock().await;
        while let Err(wait) = bucket.take(Instant::now()) {
            tokio::time::sleep(wait).await;
        }
    }
}

struct Bucket {
    per_second: f64,
    burst: f64,
    tokens: f64,
    counted: Instant,
}

impl Bucket {
    /// A little under each limit, since requests do not arrive as evenly as they leave.
    fn full(action: &str, now: Instant) -> Self {
        let (per_second, burst) = match action.split_once(':') {
            Some(("ssm", _)) => (36.0, 36.0),
            Some(("s3", _)) => (200.0, 50.0),
            _ => (9.7, 18.0),
        };
        Self { per_second, burst, tokens: burst, counted: now }
    }

    /// Takes a token, or says how long it is until there is one.
    fn take(&mut self, now: Instant) -> Result<(), Duration> {
        let earned = now.duration_since(self.counted).as_secs_f64() * self.per_second;
        self.tokens = (self.tokens + earned).min(self.burst);
        self.counted = now;
        if self.tokens < 1.0 {
            return Err(Duration::from_secs_f64((1.0 - self.tokens) / self.per_second));
        }
        self.tokens -= 1.0;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When each of `count` requests, all wanted at `from`, may leave, in seconds after that.
    fn departures(bucket: &mut Bucket, from: Instant, count: usize) -> Vec<f64> {
        let mut now = from;
        let mut depart = || {
            while let Err(wait) = bucket.take(now) {
                now += wait + Duration::from_micros(1);
            }
            (now - from).as_secs_f64()
        };
        (0..count).map(|_| depart()).collect()
    }

    #[test]
    fn stays_just_under_the_throttle_even_after_a_long_rest() {
        let start = Instant::now();
        let mut bucket = Bucket::full("cloudformation:GetTemplate", start);
        for from in [start, start + Duration::from_secs(3600)] {
            let times = departures(&mut bucket, from, 200);
            for (earlier, time) in times.iter().enumerate() {
                assert!((earlier + 1) as f64 <= 20.0 + 10.0 * time, "request {earlier} at {time}");
            }
            assert_eq!(times[17], 0.0);
            assert!(times[199] < 18.0 * 1.05, "{}", times[199]);
        }
    }

    #[test]
    fn parameter_store_has_its_own_higher_rate() {
        let start = Instant::now();
        let times = departures(&mut Bucket::full("ssm:GetParameters", start), start, 72);
        assert!((0.99..1.01).contains(&times[71]), "{}", times[71]);
    }
}
