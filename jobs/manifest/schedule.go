package manifest

// Schedule has exactly one of Cron, Every and At.
type Schedule struct {
	Cron    string    `toml:"cron" doc:"Five cron fields, or a name such as @daily."`
	Every   *Duration `toml:"every" doc:"An interval of at least 1s. 0m switches a heartbeat off."`
	At      *Moment   `toml:"at" doc:"One date and time, such as 2027-01-05 15:00."`
	Anchor  *Moment   `toml:"anchor" doc:"The date and time from which every counts."`
	TZ      Zone      `toml:"tz" doc:"An IANA time zone. Default: the settings' timezone."`
	CatchUp *Duration `toml:"catchUp" doc:"How old a missed slot may be and still run. Default 1h for cron, otherwise no limit."`
	Stagger Duration  `toml:"stagger" doc:"Delays each slot by a fixed offset within this window."`
}
