package schedule

import "github.com/vigil/vigil/jobs/message"

// lunarMonthName takes 1 for the first month.
func lunarMonthName(month int) message.Message {
	return []message.Message{
		message.New("slots.lunarMonth1"), message.New("slots.lunarMonth2"), message.New("slots.lunarMonth3"),
		message.New("slots.lunarMonth4"), message.New("slots.lunarMonth5"), message.New("slots.lunarMonth6"),
		message.New("slots.lunarMonth7"), message.New("slots.lunarMonth8"), message.New("slots.lunarMonth9"),
		message.New("slots.lunarMonth10"), message.New("slots.lunarMonth11"), message.New("slots.lunarMonth12"),
	}[month-1]
}

// lunarDayName takes 1 to 30. Chinese has a name for each.
func lunarDayName(dayOfMonth int) message.Message {
	return []message.Message{
		message.New("slots.lunarDay1"), message.New("slots.lunarDay2"), message.New("slots.lunarDay3"),
		message.New("slots.lunarDay4"), message.New("slots.lunarDay5"), message.New("slots.lunarDay6"),
		message.New("slots.lunarDay7"), message.New("slots.lunarDay8"), message.New("slots.lunarDay9"),
		message.New("slots.lunarDay10"), message.New("slots.lunarDay11"), message.New("slots.lunarDay12"),
		message.New("slots.lunarDay13"), message.New("slots.lunarDay14"), message.New("slots.lunarDay15"),
		message.New("slots.lunarDay16"), message.New("slots.lunarDay17"), message.New("slots.lunarDay18"),
		message.New("slots.lunarDay19"), message.New("slots.lunarDay20"), message.New("slots.lunarDay21"),
		message.New("slots.lunarDay22"), message.New("slots.lunarDay23"), message.New("slots.lunarDay24"),
		message.New("slots.lunarDay25"), message.New("slots.lunarDay26"), message.New("slots.lunarDay27"),
		message.New("slots.lunarDay28"), message.New("slots.lunarDay29"), message.New("slots.lunarDay30"),
	}[dayOfMonth-1]
}
