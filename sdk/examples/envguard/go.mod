module example.com/envguard

go 1.26.0
