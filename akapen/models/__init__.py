"""Every model call passes `gateway.Gateway`, which owns the cache, the meter, the caps and retries."""
