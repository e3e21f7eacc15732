// Trades a moving-average crossing on tick prices, for a grid of fast and slow windows.
//> let ticks=3000
//> global 45 61
//> in ticks: int random 9900 10100, short random 1 5, char random 0 1.02
//> out 45*61: long, long, uint
//> value uint ticks

typedef struct { int price; short spread; char halted; } Tick;
typedef struct { long profit, drawdown; uint trades; } Outcome;
enum side { SHORT = -1, FLAT, LONG };

__kernel void backtest(__global const Tick *ticks, __global Outcome *outcomes, uint count)
{
    const uint fast = 2 + get_global_id(0), slow = 50 + 3 * get_global_id(1);
    long fast_sum = 0, slow_sum = 0, peak = 0;
    enum side position = FLAT;
    Outcome result = {0, 0, 0};
    for (uint t = 0; t < count; t++) {
        fast_sum += ticks[t].price - (t >= fast ? ticks[t - fast].price : 0);
        slow_sum += ticks[t].price - (t >= slow ? ticks[t - slow].price : 0);
        if (t < slow)
            continue;
        result.profit += position * (ticks[t].price - ticks[t - 1].price);
        enum side wanted = fast_sum * slow > slow_sum * fast ? LONG : SHORT;
        if (wanted != position && !ticks[t].halted) {
            result.profit -= ticks[t].spread;
            result.trades++;
            position = wanted;
        }
        peak = max(peak, result.profit);
        result.drawdown = max(result.drawdown, peak - result.profit);
    }
    outcomes[get_global_id(1) * get_global_size(0) + get_global_id(0)] = result;
}
